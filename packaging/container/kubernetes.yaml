# This runs three servers, on Kubernetes 1.28 or later. Clients connect to covey:2181.
# Push the image to your registry, name it below, and then:
#
#   covey keygen quorum.key
#   kubectl create secret generic covey --from-file=quorum.key
#   kubectl apply --filename kubernetes.yaml
#
# After a later change, apply it again and run ./restart-pods.
apiVersion: v1
kind: ConfigMap
metadata:
  name: covey
data:
  zoo.cfg: |
    dataDir=/var/lib/covey/data
    clientPortAddress=::
    metricsProvider.httpHost=::
    metricsProvider.httpPort=7000
    quorum.keyFile=/etc/covey/quorum.key
    # A new pod's own name may still resolve to the old pod's address.
    quorumListenOnAllIPs=true
    reconfigEnabled=true
---
apiVersion: v1
kind: Service
metadata:
  name: covey
spec:
  selector: {app.kubernetes.io/name: covey}
  ports:
    - {name: clients, port: 2181}
---
apiVersion: v1
kind: Service
metadata:
  name: covey-peers
spec:
  clusterIP: None
  publishNotReadyAddresses: true  # No pod is ready until the pods have found each other.
  selector: {app.kubernetes.io/name: covey}
  ports:
    - {name: peers, port: 2888}
    - {name: metrics, port: 7000}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: covey
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: covey}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: covey
spec:
  replicas: 3  # Scaling does not change the members. See docs/containers.md.
  serviceName: covey-peers
  podManagementPolicy: Parallel  # The first pod cannot become ready alone.
  # A rolling update of parallel pods would stop one while another is unready, and lose the quorum.
  # The script restart-pods waits instead.
  updateStrategy: {type: OnDelete, rollingUpdate: null}
  selector:
    matchLabels: {app.kubernetes.io/name: covey}
  template:
    metadata:
      labels: {app.kubernetes.io/name: covey}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:  # Remove this to run on one node.
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app.kubernetes.io/name: covey}
      securityContext:
        runAsNonRoot: true
        runAsUser: 2181
        runAsGroup: 2181
        fsGroup: 2181
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: covey
          image: covey:0.2.0
          args: [server, --log-format, json, /etc/covey/zoo.cfg]
          env:
            - name: COVEY_ID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['apps.kubernetes.io/pod-index']
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            # Clients read these names in /zookeeper/config, so they must resolve in any namespace.
            - name: ZOO_SERVERS
              value: >-
                server.0=covey-0.covey-peers.$(NAMESPACE).svc:2888:3888;2181
                server.1=covey-1.covey-peers.$(NAMESPACE).svc:2888:3888;2181
                server.2=covey-2.covey-peers.$(NAMESPACE).svc:2888:3888;2181
          ports:
            - {name: clients, containerPort: 2181}
            - {name: peers, containerPort: 2888}
            - {name: metrics, containerPort: 7000}
          startupProbe:  # The port opens once the data is loaded.
            httpGet: {path: /livez, port: metrics}
            periodSeconds: 1
            failureThreshold: 900
          livenessProbe:  # This passes without a quorum, because a restart would not help.
            httpGet: {path: /livez, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
          resources:  # The CPU has no limit, because a throttled leader looks dead.
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /var/lib/covey}
            - {name: settings, mountPath: /etc/covey, readOnly: true}
      volumes:
        - name: settings
          projected:
            defaultMode: 0440
            sources:
              - configMap: {name: covey}
              - secret: {name: covey}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
