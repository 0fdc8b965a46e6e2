name: Room changed
description: Tells a child's parents of a move to another room. Any other update of the child sends nothing, since it lacks the hint.
category: enrolment
event:
  entityType: attendee
  eventType: updated
  to: [{kind: attendee, id: "{{ source.id }}", via: links}]
channels:
  email:
    subject: "{{ name }} is moving to the {{ room }}"
    markdown: |
      Hello {{ recipient.name | default: "there" }},

      {{ name }} is moving to the **{{ room }}** room. The teachers there will be in touch to say hello.
locales:
  vi:
    email:
      subject: "Bé {{ name }} chuyển sang lớp {{ room }}"
      markdown: |
        Kính gửi {{ recipient.name | default: "Quý phụ huynh" }},

        Bé {{ name }} sẽ chuyển sang lớp **{{ room }}**. Giáo viên của lớp sẽ sớm liên hệ với gia đình.
