# Alert rules for `ibtool exporter`. List this file under rule_files in prometheus.yml.
groups:
  - name: infiniband
    rules:
      # Both ends of every cable, by name.
      - record: infiniband:link:info
        expr: |
          label_replace(infiniband_switch_uplink_info, "name", "$1", "switch", "(.*)")
          or label_replace(infiniband_hca_uplink_info, "name", "$1", "hca", "(.*)")

      - alert: InfinibandExporterDown
        expr: |
          up{job="infiniband"} == 0
          or time() - infiniband_exporter_last_execution{collector="switch"} > 900
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has stopped reporting on the fabric"
          description: "Look at the log of ibtool exporter."

      - alert: InfinibandScanIncomplete
        expr: |
          infiniband_exporter_collect_errors{collector="ibnetdiscover"}
          + infiniband_exporter_collect_timeouts{collector="ibnetdiscover"} > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Part of the fabric does not answer {{ $labels.instance }}"
          description: "Run ibtool check to learn which cable leads there."

      - alert: InfinibandSwitchUnreachable
        expr: |
          (infiniband_switch_collect_error + infiniband_switch_collect_timeout > 0)
          * on (job, instance, guid) group_left (switch) infiniband_switch_info
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "The switch {{ $labels.switch }} ({{ $labels.guid }}) cannot be read"
          description: "Check its power and its uplinks, and that a subnet manager is running."

      - alert: InfinibandSwitchLinkDown
        expr: |
          (infiniband_switch_port_state == 1)
          * on (job, instance, guid, port) group_left (name, uplink, uplink_port) infiniband:link:info{uplink_type="SW"}
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "The link from {{ $labels.name }} port {{ $labels.port }} to {{ $labels.uplink }} port {{ $labels.uplink_port }} is down"
          description: "Reseat the cable at both ends, then replace it."

      - alert: InfinibandHostLinkDown
        expr: |
          (infiniband_switch_port_state == 1)
          * on (job, instance, guid, port) group_left (name, uplink, uplink_port) infiniband:link:info{uplink_type!="SW"}
        for: 15m
        labels: { severity: info }
        annotations:
          summary: "The link from {{ $labels.name }} port {{ $labels.port }} to {{ $labels.uplink }} port {{ $labels.uplink_port }} is down"
          description: "If the host is running, reseat the cable."

      - alert: InfinibandLinkNotActive
        expr: count by (job, instance) (infiniband_switch_port_state == 2 or infiniband_switch_port_state == 3)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value }} switch ports have a link but carry no traffic"
          description: "A subnet manager makes links active: look for one with ibtool sminfo."

      - alert: InfinibandLinkSlowed
        expr: |
          (0 < infiniband_switch_port_rate_bytes_per_second
            < max_over_time(infiniband_switch_port_rate_bytes_per_second[6h]))
          * on (job, instance, guid, port) group_left (name, uplink, uplink_port) infiniband:link:info
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The link from {{ $labels.name }} port {{ $labels.port }} to {{ $labels.uplink }} port {{ $labels.uplink_port }} is slower than it was"
          description: "It has lost lanes or speed. Reseat the cable, then replace it."

      - alert: InfinibandLinkFlapping
        expr: |
          (increase(infiniband_switch_port_link_downed_total[1h]) > 4)
          * on (job, instance, guid, port) group_left (name, uplink, uplink_port) infiniband:link:info
        labels: { severity: warning }
        annotations:
          summary: "The link from {{ $labels.name }} port {{ $labels.port }} to {{ $labels.uplink }} port {{ $labels.uplink_port }} keeps going down"
          description: "Unless the node is being restarted, replace the cable."

      - alert: InfinibandLinkErrors
        expr: |
          (increase({__name__=~"infiniband_(switch|hca)_port_symbol_error_total"}[1h]) > 120
            or increase({__name__=~"infiniband_(switch|hca)_port_receive_errors_total"}[1h]) > 10
            or increase({__name__=~"infiniband_(switch|hca)_port_link_error_recovery_total"}[1h]) > 4)
          * on (job, instance, guid, port) group_left (name, uplink, uplink_port) infiniband:link:info
        labels: { severity: warning }
        annotations:
          summary: "The link from {{ $labels.name }} port {{ $labels.port }} to {{ $labels.uplink }} port {{ $labels.uplink_port }} is damaging data"
          description: "Clean and reseat the connectors, then replace the cable."

      - alert: InfinibandPacketsDiscarded
        expr: |
          (increase(infiniband_switch_port_transmit_discards_total[5m]) > 0
            and infiniband_switch_port_state == 4)
          * on (job, instance, guid, port) group_left (name, uplink, uplink_port) infiniband:link:info
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Packets from {{ $labels.name }} port {{ $labels.port }} to {{ $labels.uplink }} port {{ $labels.uplink_port }} are being discarded"
          description: "The far end is not taking them: look for congestion with ibtool top --sort wait."

      - alert: InfinibandCounterSaturated
        expr: |
          {__name__=~"infiniband_(switch|hca)_port_saturated", counter!="PortXmitWait"}
          * on (job, instance, guid, port) group_left (name, uplink, uplink_port) infiniband:link:info
        for: 1h
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.counter }} of {{ $labels.name }} port {{ $labels.port }} has stopped at its highest value"
          description: "It shows nothing new until it is reset, with ibtool perfquery -R."
