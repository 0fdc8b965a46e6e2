name: Note from a teacher
description: A few words about a child's day, in the inbox only. The parent may reply.
category: daily-updates
schema:
  type: object
  required: [child, teacher, note]
channels:
  inApp:
    title: "A note from {{ teacher }} about {{ child }}"
    markdown: "{{ note | newline_to_br }}"
    allowReply: true
locales:
  vi:
    inApp:
      title: "Lời nhắn của {{ teacher }} về bé {{ child }}"
      markdown: "{{ note | newline_to_br }}"
