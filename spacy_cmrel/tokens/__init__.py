"""Doc extensions, the tokenizer, and conversion between records and Docs.

Importing this package registers the extensions.
"""

from . import extensions as extensions
