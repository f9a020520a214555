---
- group: bench.example.com
  version: v1
  kind: Shop
  playbook: playbook.yml
