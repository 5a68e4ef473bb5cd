global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: memdesk # The alert rules know it by this name.
    authorization:
      credentials_file: memdesk.token # memdesk token create prometheus --read-only > memdesk.token
    static_configs:
      - targets: ["127.0.0.1:8765"]
