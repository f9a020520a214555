---
- group: example.com
  version: v1
  kind: Guestbook
  role: guestbook
  markUnsafe: true
  finalizer:
    name: example.com/farewell
    role: farewell
