name: Photo shared
description: Each photo shows in the inbox at once. The day's photos of one child come in one email.
category: daily-updates
digest: {at: "17:30", key: "{{ child }}", channels: [email], maxItems: 20}
schema:
  type: object
  required: [child, caption, url]
  examples: [{child: Ivy, caption: Planting beans, url: "https://example.com/photos/1"}]
channels:
  inApp:
    title: "A new photo of {{ child }}"
    markdown: "{{ caption }}"
    actionUrl: "{{ url }}"
  email:
    subject: "{{ child }}'s day in pictures"
    markdown: |
      Hello {{ recipient.name | default: "there" }},

      {% for photo in digest.items -%}
      - [{{ photo.caption }}]({{ photo.url }}), at {{ photo.occurredAt | date: "%-I:%M %P" }}
      {% endfor %}
      {% if digest.omitted > 0 %}There are {{ digest.omitted }} more in the portal.{% endif %}
