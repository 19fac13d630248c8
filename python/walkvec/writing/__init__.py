"""Files that other programs read: tables, walks and vectors."""
