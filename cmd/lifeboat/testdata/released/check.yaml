# Runs lifeboat check on a schedule. Apply it with kubectl apply -f.
# The optional Secret lifeboat-check-sandbox-example-com adds environment variables,
# such as LIFEBOAT_HEARTBEAT_URL or AWS credentials.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: lifeboat-check-sandbox-example-com
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: lifeboat
automountServiceAccountToken: false
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: lifeboat-check-sandbox-example-com
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: lifeboat
spec:
  schedule: "56 * * * *"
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
          serviceAccountName: lifeboat-check-sandbox-example-com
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
              image: "lifeboat:v1"
              args:
                - "check"
                - "--name=sandbox.example.com"
                - "--state=s3://kops-state"
                - "--region=us-east-1"
                - "--timeout=55m"
                - "--max-age"
                - "3h"
              env:
                - name: TMPDIR
                  value: /tmp
              envFrom:
                - secretRef:
                    name: lifeboat-check-sandbox-example-com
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
          volumes:
            # Reading a set copies etcd's databases here, Secrets and all.
            - name: scratch
              emptyDir: {}
