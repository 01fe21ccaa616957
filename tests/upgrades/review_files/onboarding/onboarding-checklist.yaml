id: onboarding-checklist
title: Redesigned onboarding checklist
hypothesis: More new workspaces invite a teammate in their first week.
owner: product@example.com
reviewers: [eng@example.com]
escalate_to: head@example.com
tags: [onboarding, activation]

source: warehouse
timezone: Europe/Madrid
launch: 2026-03-05
checkpoints: [7, 30]

metrics:
  - name: invite_rate
    title: Invite in first week
    kind: share
    query: queries/invite_rate.sql
    matures_after: 6  # the signup day and six more
    expect: {from: 20%, to: 25%}

  - name: permission_contacts
    title: Permission contacts
    kind: count
    query: queries/permission_contacts.sql
    guardrail: {rises_at_most: 25%}

questions:
  - text: Will contacts about permissions rise?
    metric: permission_contacts
