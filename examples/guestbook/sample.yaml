---
apiVersion: example.com/v1
kind: Guestbook
metadata:
  name: lobby
spec:
  greeting: Welcome
  replicaCount: 2
