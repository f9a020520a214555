"""The steps of the mesh_ingress role."""
