# Lets a kustomization's `images` set AGENT_IMAGE along with the manager's own image.
images:
- kind: Deployment
  path: spec/template/spec/containers[]/env[]/value
