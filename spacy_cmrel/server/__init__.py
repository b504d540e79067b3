"""The HTTP server: the application, request batching, and the uvicorn process."""
