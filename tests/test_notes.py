"""People, search, topics and card proposals on notes as agents write them."""

import pytest
from helpers import assistant, user

from memlens.analysis.knowledge.standalone import stand_alone
from memlens.analysis.topics.labels import Text, distinct_labels, keywords, titles_of
from memlens.query import UsageError

TEAM = """# Memory

## Team

| Name | Role | Slack |
|---|---|---|
| Ida Brandt | Treasurer | U04IDA7 |
| Omar Said | Kiln technician | U05OMAR |
| Pixel | Support bot | U06PIX1 |

## Suppliers

- **Nils Ek** – accountant at Fjord & Co, nils@fjord.example
- **Glaze Tracker** – inventory tool for the glaze tracker spreadsheet

## Reviewers

| Name | Role | Prompt |
|---|---|---|
| Ada Frost | Architect | `.crew/ada-frost.md` |

## Agents

- **Hazel Finch** – researcher
"""


def roles(project):
    return dict(project.memory().people.list().select("name", "role").rows())


def test_people_are_found_where_notes_keep_them_and_machines_are_not(project):
    project.write("IDENTITY.md", "- **Name:** Wren Ashby\n")
    project.write(
        "USER.md",
        "# About your human\n\n- **Name:** Mara Quill\n- **What to call them:** Mo\n- **Pronouns:** _(optional)_\n",
    )
    project.write("MEMORY.md", TEAM)
    project.write(
        "people/tove-lund.md", "# Tove Lund\n\n- **Role:** Landlady of the studio\n- **Phone:** +1 555 010 0199\n"
    )
    project.write("people/README.md", "# People\n\nOne file for each person.\n")
    project.write(
        "memory/2026-03-02.md", "- Call with [[Pia Holm]] about the fair.\n- Wren Ashby is the designer of this log.\n"
    )
    project.write("memory/2026-03-09.md", "- Pia Holm emailed the floor plan.\n- Met Gus Arden once.\n")
    project.refresh()
    assert roles(project) == {
        "Mara Quill": "Mara Quill: the agent's owner.",
        "Ida Brandt": "Ida Brandt: Treasurer.",
        "Omar Said": "Omar Said: Kiln technician.",
        "Nils Ek": "Nils Ek: accountant at Fjord & Co.",
        "Tove Lund": "Tove Lund: Landlady of the studio.",
        "Pia Holm": None,
    }
    people = project.memory().people
    assert people.about("Mo")["is_owner"]
    assert people.about("Ida Brandt")["person_id"] != (added := people.add("Ida Brandt"))
    assert people.about("Ida Brandt")["person_id"] == added and len(people.list()) == 6
    people.erase("Tove Lund")
    project.refresh()
    assert "Tove Lund" not in roles(project)


def test_a_note_joins_a_sender_by_id_and_only_proposes_it_by_name(project):
    project.write("USER.md", "- **Name:** Mara Quill\n- **WhatsApp:** +1 (555) 010-0100\n")
    project.write("people/omar.md", "# Omar Said\n\n- Role: Kiln technician\n")
    project.write("memory/2026-03-02.md", "- Ida Brandt co-founded Tern Labs in 2019.\n")
    project.chat("a", user("[WhatsApp +15550100100 2026-03-02 09:01 UTC] Is the kiln free today?"), assistant("Yes."))
    project.chat(
        "b", user("Hello there, any news?", "Omar Said"), user("Good morning to you.", "Ida Brandt"), assistant("None.")
    )
    project.refresh()
    people = project.memory().people
    assert people.about("Mara Quill")["messages"] == 1
    assert people.proposals().select("name", "other_name").rows() == [("Omar Said", "Omar Said")]
    assert people.prime("Ida Brandt")["draft"] == "Ida Brandt co-founded Tern Labs in 2019."


def test_a_blurb_holds_nothing_sensitive(project):
    project.write(
        "MEMORY.md",
        "## Family\n\n- **Lena Voss** – sister, diagnosed with asthma\n- **Jon Voss** – nurse at Elm Hospital\n",
    )
    project.refresh()
    people = project.memory().people
    assert people.prime("Lena Voss")["evidence"] and people.prime("Lena Voss")["draft"] == ""
    assert people.prime("Jon Voss")["draft"] == "Jon Voss: nurse at Elm Hospital."
    with pytest.raises(UsageError, match="may not hold health"):
        people.save_dossier("Lena Voss", "Lena has asthma.", reason="test", verification="She said so.")


def test_a_hit_comes_with_its_header_or_its_neighbours(project):
    rows = "".join(f"| Glaze {n} | cone {n % 9} | shelf {n}, behind the spare kiln furniture |\n" for n in range(60))
    project.write(
        "glazes.md", f"# Glazes\n\n| Glaze | Firing | Place |\n|---|---|---|\n{rows}| Tenmoku | cone 10 | attic |\n"
    )
    long = (
        "The controller has to be set by hand each time, since its clock forgets the hour whenever the power is cut, "
        * 2
    )
    project.write(
        "kiln.md", f"# Kiln\n\n- {long}so check it.\n- The fuse is a zebra type.\n\n# Van\n\n- It is parked outside.\n"
    )
    project.run(job="index")
    hits = project.memory().search("tenmoku")
    assert hits[0].text.startswith("| Glaze | Firing | Place |\n|---|---|---|\n") and "Glaze 3 |" not in hits[0].text
    assert hits.to_frame()["citation"].to_list() == [hit.citation for hit in hits]
    hit = project.memory().search("zebra fuse")[0]
    assert (hit.context, hit.start_line, hit.end_line) == ("Kiln", 3, 4) and hit.text.startswith("- The controller")


def test_a_replaced_line_ranks_below_its_replacement_and_says_so(project):
    project.write(
        "MEMORY.md",
        "# Memory\n\nLast updated: 2026-01-05\n\n## Projects\n\n- [ ] Set up the Stripe webhook\n",
    )
    project.write("memory/2026-03-02.md", "- [x] Set up the Stripe webhook\n")
    project.refresh()
    project.memory().findings.review(project.findings("contradiction")[0]["finding_id"], "confirm")
    hits = project.memory().search("Is the Stripe webhook set up?")
    assert [(hit.path, hit.superseded_by) for hit in hits[:2]] == [
        ("memory/2026-03-02.md", None),
        ("MEMORY.md", "notes:memory/2026-03-02.md:1"),
    ]


SCRIPTS = {
    "hi": ("दूध कल सुबह दुकान से लाना है", "दुकान"),
    "ko": ("내일 아침에 우유를 사야 합니다", "우유를"),
    "th": ("พรุ่งนี้ต้องไปซื้อกาแฟที่ตลาด", "กาแฟ"),
    "el": ("Ο καφές είναι στο ντουλάπι της κουζίνας", "ΚΑΦΕΣ"),
    "tr": ("Toplantı İstanbul ofisinde yapılacak, ışık açık kalsın", "istanbul"),
    "ru": ("Ключи лежат в верхнем ящике стола", "КЛЮЧИ"),
    "zh": ("明天早上要去市场买咖啡和牛奶", "咖啡"),
}


def test_keyword_search_works_in_every_script(project):
    for name, (text, _) in SCRIPTS.items():
        project.write(f"{name}.md", f"{text}. {text} {name * 9}\n")
    project.run()
    found = {word: [hit.path for hit in project.memory().search(word, mode="keyword")] for _, word in SCRIPTS.values()}
    assert found == {word: [f"{name}.md"] for name, (_, word) in SCRIPTS.items()}
    assert project.memory().search("IŞIK", mode="keyword")[0].path == "tr.md"
    assert project.findings("junk") == []


def test_a_topic_is_named_by_its_heading_and_never_by_particles():
    def texts(path, context, *bodies):
        return [Text(body, titles_of({"kind": "note", "path": path, "context": context})) for body in bodies]

    groups = {
        1: texts(
            "memory/2026-03-02.md",
            "2026-03-02 > 🔥 Kiln repair (14:30 UTC)",
            "The kiln element broke.",
            "Repair is booked.",
        ),
        2: texts("a.md", "", "音声の設定をしました", "音声の調整はしました", "音声が出ませんでした"),
    }
    labels = distinct_labels(groups, keywords(groups), set())
    assert labels[1] == "Kiln repair" and labels[2].startswith("音声") and "した" not in labels[2]


@pytest.mark.parametrize(
    ("said", "card"),
    [
        ("I always take my tea black.", "Ana always takes Ana's tea black."),
        ("I don't eat meat and never use butter.", "Ana doesn't eat meat and never uses butter."),
        ("I moved to Leeds in May.", "Ana moved to Leeds in May."),
        ("We own a red van.", 'Ana said: "We own a red van."'),
        ("I keep it in the shed.", None),
        ("My sister says she is vegan.", None),
        ('<file name="cv.txt">I work at Tern Labs.', None),
    ],
)
def test_a_proposal_stands_alone_or_is_not_made(said, card):
    assert stand_alone(said, "Ana") == card
