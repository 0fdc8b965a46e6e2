name: Cover needed
description: Asks the staff's rooms in Slack and Teams for someone to step in. It needs no recipients.
category: staffing
schema:
  type: object
  required: [group, from, url]
  examples: [{group: Otters, from: "13:00", url: "https://example.com/rota"}]
  properties:
    url: {type: string, format: uri}
channels:
  slack:
    room: staff
    title: "Cover needed for the {{ group }}"
    text: "Who can step in from {{ from }}{% if site.name %} at {{ site.name }}{% endif %}?"
    actionUrl: "{{ url }}"
  teams:
    room: managers
    title: "The {{ group }} are a teacher short"
    text: "The staff have been asked for cover from {{ from }}."
    actionUrl: "{{ url }}"
