# An illustrative mug in six scenes. To learn it: expertshell learn mug --method winston
concept: mug
taxonomy:
  vessel: [cylinder, cone]
  grip: [loop, bar]
  cover: [lid, stopper]
examples:
  # A round body of 300 ml with a loop on its side, both painted.
  - positive: yes
    facts:
      - isa(body, cylinder)
      - isa(handle, loop)
      - attached(handle, body)
      - volume(body, 300)
      - painted(body)
      - painted(handle)
  # The handle has broken off.
  - positive: no
    facts:
      - isa(cup, cylinder)
      - isa(shard, loop)
      - volume(cup, 300)
      - painted(cup)
      - painted(shard)
  # A larger one, unpainted.
  - positive: yes
    facts:
      - isa(ear, loop)
      - isa(pot, cylinder)
      - attached(ear, pot)
      - volume(pot, 450)
  # The body leaks.
  - positive: no
    facts:
      - isa(pot, cylinder)
      - isa(ear, loop)
      - attached(ear, pot)
      - volume(pot, 400)
      - cracked(pot)
  # A novelty in the shape of a boot, which the taxonomy does not have.
  - positive: yes
    facts:
      - isa(shoe, boot)
      - isa(strap, loop)
      - attached(strap, shoe)
      - volume(shoe, 250)
  # A jug.
  - positive: no
    facts:
      - isa(jug, cylinder)
      - isa(ear, loop)
      - attached(ear, jug)
      - volume(jug, 1500)
