vessel: Drawn demo
cameras:
  - name: rail
    deck: [[0, 0], [1, 0], [1, 0.25], [0, 0.25]]
