# Runs lifeboat {% .Command %} on a schedule. Apply it with kubectl apply -f.
# The optional Secret {% .Name %} adds environment variables,
# such as LIFEBOAT_HEARTBEAT_URL or AWS credentials.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {% .Name %}
  namespace: {% quote .Namespace %}
  labels:
    app.kubernetes.io/name: lifeboat
automountServiceAccountToken: false
{%- if .Secrets %}
---
# Keep this Secret out of version control.
apiVersion: v1
kind: Secret
metadata:
  name: {% .Name %}-urls
  namespace: {% quote .Namespace %}
  labels:
    app.kubernetes.io/name: lifeboat
stringData:
{%- range $name, $value := .Secrets %}
  {% $name %}: {% quote $value %}
{%- end %}
{%- end %}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {% .Name %}
  namespace: {% quote .Namespace %}
  labels:
    app.kubernetes.io/name: lifeboat
spec:
  schedule: {% quote .Schedule %}
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 600
  successfulJobsHistoryLimit: 3
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      activeDeadlineSeconds: {% .Deadline %}
      backoffLimit: 0
      template:
        metadata:
          labels:
            app.kubernetes.io/name: lifeboat
        spec:
          serviceAccountName: {% .Name %}
          restartPolicy: Never
          enableServiceLinks: false
          terminationGracePeriodSeconds: {% .Grace %}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            fsGroup: 65532
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: lifeboat
              image: {% quote .Image %}
              args:
{%- range .Args %}
                - {% argument . %}
{%- end %}
              env:
                - name: TMPDIR
                  value: /tmp
{%- range $name, $value := .Env %}
                - name: {% $name %}
                  value: {% argument $value %}
{%- end %}
{%- if .RoleARN %}
                - name: AWS_ROLE_ARN
                  value: {% argument .RoleARN %}
                - name: AWS_WEB_IDENTITY_TOKEN_FILE
                  value: /var/run/secrets/amazonaws.com/token
{%- end %}
              envFrom:
{%- if .Secrets %}
                - secretRef:
                    name: {% .Name %}-urls
                    optional: true
{%- end %}
                - secretRef:
                    name: {% .Name %}
                    optional: true
              resources:
                requests:
                  cpu: 100m
                  memory: 256Mi
                limits:
                  memory: 1Gi
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - name: scratch
                  mountPath: /tmp
{%- if .RoleARN %}
                - name: aws-token
                  mountPath: /var/run/secrets/amazonaws.com
                  readOnly: true
{%- end %}
          volumes:
            # Reading a set copies etcd's databases here, Secrets and all.
            - name: scratch
              emptyDir: {}
{%- if .RoleARN %}
            - name: aws-token
              projected:
                sources:
                  - serviceAccountToken:
                      path: token
                      audience: amazonaws.com
                      expirationSeconds: 3600
{%- end %}
