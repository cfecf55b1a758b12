"""Pictures of trees, and charts."""
