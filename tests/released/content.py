"""What the kept data holds. A released fixture holds this text for good, so only ever add to it."""

FIRST_PLAN = b"# Plan\n\nWe open on Monday.\n"
PLAN = b"# Plan\n\nWe open on Tuesday.\n"
LOSING_PLAN = b"# Plan\n\nWe open on Friday.\n"
DELETED = b"Nobody needs this list.\n"
RENAMED = b"Ask the printer for a quote.\n"
FILES = {
    "plan.md": PLAN,
    "done/printer.md": RENAMED,
    "Café/メモ.txt": "\ufeffGrüße\r\nこんにちは\r\n".encode(),
    "empty.md": b"",
    "shelf.png": bytes(range(256)) * 200,  # too large to travel inline
    # So many that their commit keeps its changes in a blob, which a checkpoint then follows.
    **{f"shelves/{number}.md": f"Shelf {number}\n".encode() for number in range(200)},
}
ON_THE_BRANCH = {"draft.md": b"Only on the branch.\n"}
IN_FLIGHT = {"sent.md": b"Sent, and never answered.\n"}
UNSENT = {"shelves/1.md": b"Shelf 1 is full.\n"}
UNSENT_DELETE = "shelves/2.md"

SOURCES = {
    "locales/en.json": b'{\n  "borrow": "Borrow {title}",\n  "renew": "Renew it",\n  "help": "Help"\n}\n',
    "docs/en/hours.md": b"# Hours\n\nWe close at six.\n",
}
FRENCH = {
    "locales/fr.json": b'{\n  "borrow": "Emprunter {title}",\n  "renew": "Prolonger"\n}\n',
    "docs/fr/hours.md": "# Horaires\n\nNous fermons à six heures.\n".encode(),
}
RECIPE = b"""version: v1
defaults:
  source_language: en
  target_languages: [fr]
content:
  - path: locales/en.json
  - name: manual
    items:
      - path: "docs/{lang}/*.md"
        target: "docs/{lang}/*.md"
"""
VOICE = b"name: Library\ntone:\n  formality: plain\n"
