# The 10 groups and 34 classes of the checkpoint published with ipl-uw/Hierarchical-Classification.
# The order is that of its outputs: do not sort.
# Codes are from NOAA's survey (race) and observer lists, FAO's ASFIS list and WoRMS. Which taxon a class stands
# for is model-labelled, so check the codes before reporting with them. A slash separates the members of a class.
name: alaska-34
groups:
  - name: Skates
    species:
      - {name: Hard Snout Skates, codes: {scientific: Beringraja binoculata/Beringraja rhina, race: 420/440, observer: 94/95, asfis: JRI/JAH, worms: 1021330/1461133}}
      - {name: Soft Snout Skates, codes: {scientific: Bathyraja sp., race: '405', observer: '159', asfis: BHY, worms: '105761'}}
  - name: Sharks
    species:
      - {name: Blue Shark, codes: {scientific: Prionace glauca, race: '351', observer: '69', asfis: BSH, worms: '105801'}}
      - {name: Spiny Dogfish Shark, codes: {scientific: Squalus suckleyi, race: '310', observer: '66', asfis: QYW, worms: '299224'}}
      - {name: Spotted Ratfish, codes: {scientific: Hydrolagus colliei, race: '710', asfis: RAT, worms: '271406'}}
      - {name: Soupfin Shark, codes: {scientific: Galeorhinus galeus, race: '332', observer: '64', asfis: GAG, worms: '105820'}}
      - {name: Pacific Sleeper Sharks, codes: {scientific: Somniosus pacificus, race: '320', observer: '62', asfis: SON, worms: '271654'}}
  - name: Roundfish
    species:
      - {name: Pacific Cod, codes: {scientific: Gadus macrocephalus, race: '21720', observer: '202', asfis: PCO, worms: '254538'}}
      - {name: Grenadier, codes: {scientific: Macrouridae, race: '21200', asfis: RTX}}
      - {name: Sablefish, aliases: [Black cod], codes: {scientific: Anoplopoma fimbria, race: '20510', observer: '203', asfis: SAB, worms: '159463'}}
      - {name: Lingcod, codes: {scientific: Ophiodon elongatus, race: '21910', asfis: CLI}}
      - {name: Sculpin, codes: {scientific: Cottidae, race: '21300', asfis: SWU}}
      - {name: Walleye Pollock, codes: {scientific: Gadus chalcogrammus, race: '21740', observer: '201', asfis: ALK}}
  - name: Flatfishes
    species:
      - {name: Kamchatka-Arrowtooth, codes: {scientific: Atheresthes sp., race: '10111', worms: '268428'}}
      - name: Pacific Halibut
        codes: {scientific: Hippoglossus stenolepis, race: '10120', observer: '101', asfis: HAP, worms: '274290'}
        weight: {a: 3.1393e-6, b: 3.24, source: "IPHC's net weight, 6.921e-6 lb x cm^3.24. It may use newer curves by area"}
      - {name: Dover Sole, codes: {scientific: Microstomus pacificus, race: '10180', observer: '107', asfis: MIP}}
      - {name: Flathead Sole, codes: {scientific: Hippoglossoides elassodon, race: '10130', observer: '103', asfis: FTS, worms: '274289'}}
  - name: Rockfishes
    species:
      - {name: Thornyheads, codes: {scientific: Sebastolobus sp., race: '30010'}}
      - {name: Redbanded Rockfish, codes: {scientific: Sebastes babcocki, race: '30475', asfis: RVB, worms: '274775'}}
      - {name: Shortraker-Rougheye-BlackSpotted Rockfish, aliases: [SRB Rockfish], codes: {scientific: Sebastes borealis/Sebastes aleutianus/Sebastes melanostictus, race: 30576/30051/30052, observer: 326/307, asfis: SFB/SFT, worms: '274777'}}
      - {name: Silvergray Rockfish, codes: {scientific: Sebastes brevispinis, race: '30100', asfis: SBY}}
      - {name: Canary Rockfish, codes: {scientific: Sebastes pinniger, race: '30410', observer: '314', asfis: SPG, worms: '274836'}}
      - {name: Yelloweye Rockfish, codes: {scientific: Sebastes ruberrimus, race: '30470', observer: '322', asfis: RRV, worms: '274844'}}
      - {name: Northern Rockfish, codes: {scientific: Sebastes polyspinis, race: '30420', observer: '303', asfis: RVP, worms: '274837'}}
      - {name: Quillback Rockfish, codes: {scientific: Sebastes maliger, race: '30320', asfis: SFG, worms: '274815'}}
  - name: Invertebrates
    species:
      - {name: Anemones, codes: {scientific: Actiniaria, race: '43000', asfis: ATX}}
      - {name: Octopus, codes: {scientific: Octopodidae, race: '78010', asfis: OCT}}
      - {name: Coral}
      - {name: Starfish, codes: {scientific: Asteroidea, race: '80000', asfis: STF}}
      - {name: Bivalvia, codes: {scientific: Bivalvia, race: '74000', asfis: CLX}}
      - {name: Snails, codes: {scientific: Gastropoda, race: '71500', asfis: GAS}}
      - {name: Sea Urchins, codes: {scientific: Echinacea, race: '82500'}}
      - {name: Sponges, codes: {scientific: Porifera, race: '91000', asfis: PFR}}
      - {name: Mollusca, codes: {scientific: Mollusca, race: '70000', asfis: MOL}}
  - {name: Bird, catch: false}
  - {name: Bait, catch: false}
  - {name: Fishing Gear, catch: false}
  - {name: Misc_Other, catch: false}
