---
- group: example.com
  version: v1
  kind: Guestbook
  role: guestbook
  finalizer:
    name: example.com/farewell
    role: farewell
