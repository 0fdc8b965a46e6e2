name: Booking confirmed
category: bookings
event:
  entityType: booking
  eventType: booked
  to: [{kind: account, id: "{{ memberId }}"}]
channels:
  inApp:
    title: You are booked for {{ class.name }}
    markdown: '{{ class.coach }} will see you on **{{ class.startsAt | date: "%A at %H:%M" }}**.'
  email:
    subject: You are booked for {{ class.name }}
    markdown: |
      Hello {{ recipient.name }},

      {{ class.coach }} will see you on **{{ class.startsAt | date: "%A at %H:%M" }}**.
