# Laid over compose.yaml, this runs the scorer on an NVIDIA GPU.
services:
  scorer:
    build:
      target: scorer-cuda
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
