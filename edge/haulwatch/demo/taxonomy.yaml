name: drawn-demo
groups:
  - name: Flatfishes
    species: [Drawn halibut, Drawn flounder]
  - name: Roundfish
    species: [Drawn cod, Drawn sablefish]
  - name: Rockfishes
    species: [Drawn yelloweye]
