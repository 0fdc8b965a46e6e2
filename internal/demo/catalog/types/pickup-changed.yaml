name: Pick-up changed
description: Tells a parent at once, in each browser that they have subscribed, and in the inbox.
category: daily-updates
schema:
  type: object
  required: [child, time]
  examples: [{child: Ivy, time: "15:30"}]
channels:
  push:
    title: "Pick up {{ child }} at {{ time }}"
    text: "{{ reason | default: 'The time has changed for today.' }}"
    actionUrl: /demo/
  inApp:
    title: "Pick up {{ child }} at {{ time }}"
    markdown: "{{ reason | default: 'The time has changed for today.' }}"
locales:
  vi:
    push:
      title: "Đón bé {{ child }} lúc {{ time }}"
      text: "{{ reason | default: 'Giờ đón hôm nay có thay đổi.' }}"
      actionUrl: /demo/
    inApp:
      title: "Đón bé {{ child }} lúc {{ time }}"
      markdown: "{{ reason | default: 'Giờ đón hôm nay có thay đổi.' }}"
