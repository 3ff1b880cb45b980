# Winston's arch in four scenes. To learn it: expertshell learn arch --method winston
concept: arch
taxonomy: {block: [brick, wedge]}
examples:
  # Two posts and a lintel.
  - positive: yes
    facts: ["isa(a, brick)", "isa(b, brick)", "isa(c, brick)", "supports(a, c)", "supports(b, c)"]
  # The top lies on the ground.
  - positive: no
    facts: ["isa(a, brick)", "isa(b, brick)", "isa(c, brick)"]
  # The posts touch.
  - positive: no
    facts: ["isa(a, brick)", "isa(b, brick)", "isa(c, brick)", "supports(a, c)", "supports(b, c)",
            "touches(a, b)", "touches(b, a)"]
  # The top is a wedge.
  - positive: yes
    facts: ["isa(a, brick)", "isa(b, brick)", "isa(c, wedge)", "supports(a, c)", "supports(b, c)"]
