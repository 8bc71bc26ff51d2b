# Runs lifeboat snapshot on a schedule. Apply it with kubectl apply -f.
# The optional Secret lifeboat-snapshot-prod-example-com adds environment variables,
# such as LIFEBOAT_HEARTBEAT_URL or AWS credentials.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: lifeboat-snapshot-prod-example-com
  namespace: "backup"
  labels:
    app.kubernetes.io/name: lifeboat
automountServiceAccountToken: false
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: lifeboat-snapshot-prod-example-com
  namespace: "backup"
  labels:
    app.kubernetes.io/name: lifeboat
spec:
  schedule: "3 * * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 600
  successfulJobsHistoryLimit: 3
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      activeDeadlineSeconds: 3420
      backoffLimit: 0
      template:
        metadata:
          labels:
            app.kubernetes.io/name: lifeboat
        spec:
          serviceAccountName: lifeboat-snapshot-prod-example-com
          restartPolicy: Never
          enableServiceLinks: false
          terminationGracePeriodSeconds: 120
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            fsGroup: 65532
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: lifeboat
              image: "registry.example.com/lifeboat:v1"
              args:
                - "snapshot"
                - "--name=prod.example.com"
                - "--label"
                - "a b'c\"d\\e $$(f) $${G} `h` %i |<b> {{ j }} #k: ;\n```\n\u00e9"
              env:
                - name: TMPDIR
                  value: /tmp
                - name: AWS_ROLE_ARN
                  value: "arn:aws:iam::111122223333:role/lifeboat"
                - name: AWS_WEB_IDENTITY_TOKEN_FILE
                  value: /var/run/secrets/amazonaws.com/token
              envFrom:
                - secretRef:
                    name: lifeboat-snapshot-prod-example-com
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
                - name: aws-token
                  mountPath: /var/run/secrets/amazonaws.com
                  readOnly: true
          volumes:
            # Reading a set copies etcd's databases here, Secrets and all.
            - name: scratch
              emptyDir: {}
            - name: aws-token
              projected:
                sources:
                  - serviceAccountToken:
                      path: token
                      audience: amazonaws.com
                      expirationSeconds: 3600
