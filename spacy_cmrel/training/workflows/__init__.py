"""The steps of project.yml that are not commands of their own, and writing a project directory."""
