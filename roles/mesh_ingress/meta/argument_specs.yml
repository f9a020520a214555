---
argument_specs:
  main:
    short_description: Deploy a hop node, and register it with AWX
    description: The AWXMeshIngress is the resource that the run is for. Tasks can read its spec as C(mesh_ingress_spec).
