id: onboarding-checklist
title: Redesigned onboarding checklist
hypothesis: More new workspaces invite a teammate in their first week.
owner: product@example.com
reviewers: [eng@example.com]
escalate_to: head@example.com
tags: [onboarding, activation]

timezone: Europe/Madrid
launch: 2026-03-05
checkpoints: [8, 30]  # no workspace has had its whole first week until day 8

metrics:
  - name: invite_rate
    title: Invite in first week
    measure: {from: workspaces, to: events.invite_sent, within: 7}
    expect: {from: 20%, to: 25%}

  - name: permission_contacts
    title: Permission contacts
    measure: {count: support_tickets.permissions}
    guardrail: {rises_at_most: 25%}

questions:
  - text: Will contacts about permissions rise?
    metric: permission_contacts
