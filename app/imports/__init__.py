"""Taking in files, uploads, list archives and a mailbox."""
