name: Staff profile updated
description: Shows an employee what was changed in their profile, and by whom.
category: staff
schema:
  type: object
  required: [changedBy, changes, url]
  properties:
    url: {type: string, format: uri}
    changes:
      type: array
      minItems: 1
      items: {type: object, required: [field]}
channels:
  email:
    subject: Your staff profile was updated
    markdown: |
      # Your profile was updated

      Hello {{ recipient.name | default: "there" }},

      {{ changedBy }} made {% if changes.size == 1 %}this change{% else %}these changes{% endif %} to your staff profile:

      | Field | Before | Now |
      |:--|:--|:--|
      {% for change in changes -%}
      | {{ change.field }} | {{ change.before | default: "–" }} | **{{ change.after | default: "–" }}** |
      {% endfor %}

      [Open your profile]({{ url }} "button")

      If you did not expect this, please tell your manager today.
locales:
  vi:
    email:
      subject: Hồ sơ nhân viên của bạn vừa được cập nhật
      markdown: |
        # Hồ sơ của bạn vừa được cập nhật

        Chào {{ recipient.name | default: "bạn" }},

        {{ changedBy }} đã thay đổi các thông tin sau trong hồ sơ của bạn:

        | Thông tin | Trước đây | Hiện tại |
        |:--|:--|:--|
        {% for change in changes -%}
        | {{ change.field }} | {{ change.before | default: "–" }} | **{{ change.after | default: "–" }}** |
        {% endfor %}

        [Mở hồ sơ]({{ url }} "button")

        Nếu bạn không biết về thay đổi này, hãy báo cho quản lý ngay hôm nay.
