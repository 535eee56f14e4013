repo:
  namespace: warpquest
  api: v2.0
