"""Text as people type it and read it: values, field types and small pieces of English."""
