"""The connection to the API server, watches, and the cache that they feed."""
