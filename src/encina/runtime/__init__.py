"""Services that every stage uses. Each caller has its own language, listener and threads."""
