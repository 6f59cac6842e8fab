a name that moved in another sentence:
  files:
    MEMORY.md: "Last updated: 2026-02-01\n\n- Backups run on nas01\n"
    memory/2026-03-01.md: "- Moved the holiday photos from nas01 to nas02\n"
a fee paid for something pending:
  files:
    MEMORY.md: "Last updated: 2026-02-01\n\n- Kitchen permit: pending\n"
    memory/2026-03-01.md: "- Kitchen permit fee paid\n"
the same result on three days:
  files:
    memory/2026-03-01.md: &biopsy "## Biopsy status\n\n- Dad's biopsy: no new growth\n"
    memory/2026-03-08.md: *biopsy
    memory/2026-03-15.md: *biopsy
a rule struck through and then live:
  files:
    MEMORY.md: "- ~~Always ask Ana before you send any invoice out.~~\n- Always ask Ana before you send any invoice out.\n"
lines that differ in one sign:
  files:
    MEMORY.md: |
      - The blood group on the donor card in the drawer is A+
      - The blood group on the donor card in the drawer is A-
      - The firmware for the kiln controller is written in C++
      - The firmware for the kiln controller is written in C#
      - The firmware for the kiln controller is written in C
      - No, reply to the landlord when he writes about the roof
      - No reply to the landlord when he writes about the roof
steps that recur:
  files:
    MEMORY.md: |
      ## Router
      - Press the reset button
      - Unplug it
      - Press the reset button

      ## Steps for the kiln
      - Check that the door is latched and the vent is open
      - Turn the dial to low
      - Check that the door is latched and the vent is open

      ## Wedging
      1. Wedge the clay on the bench for five whole minutes.
      2. Let it rest.
      3. Wedge the clay on the bench for five whole minutes.
the same rating for two ideas:
  files:
    MEMORY.md: |
      ## Evening classes
      - Rating: four of five, worth a trial in the spring term
      ## Online shop
      - Rating: four of five, worth a trial in the spring term
      ## Others
      - Gift cards
      - Rating: three of five, cheap to try but slow to pay back
      - Kiln hire
      - Rating: three of five, cheap to try but slow to pay back

      **Seconds sale**

      ★★★ Worth doing once a year when the shelves are full

      **Open day**

      ★★★ Worth doing once a year when the shelves are full
a daily habit:
  files:
    memory/2026-03-01.md: &habit "## 08:00 Pills\n- Took the blue pill\n## 14:00 Pills\n- Took the blue pill\n## 20:00 Pills\n- Took the blue pill\n"
    memory/2026-03-02.md: *habit
what the owner said twice:
  files:
    memory/2026-03-01-chat.md: |
      # Session: 2026-03-01

      user: Please book the van for the market on Saturday morning.
      - Take the small crates and the folding table with you
      - Take the small crates and the folding table with you
      user: Please book the van for the market on Saturday morning.
