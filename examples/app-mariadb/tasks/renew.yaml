id: renew
given:
  loans:
    - { id: 1, card: C-104, title: Middlemarch, due: 2026-05-08 }
    - { id: 2, card: C-104, title: Persuasion, due: 2026-05-08 }
user:
  says: My card is C-104. Please renew Middlemarch.
expect:
  - { update: loans, key: 1, with: { due: 2026-05-29, renewals: 1 } }
