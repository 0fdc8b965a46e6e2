name: Supplies running low
description: Asks for more of something, at most once in three days for each child and item, however often staff report it.
category: daily-updates
throttle: {limit: 1, window: 3d, key: "{{ child }}/{{ item }}"}
schema:
  type: object
  required: [child, item]
  examples: [{child: Ivy, item: sunscreen}]
channels:
  email:
    subject: "{{ child }} is running out of {{ item }}"
    markdown: "Could you bring some more **{{ item }}** for {{ child }} this week? Thank you!"
