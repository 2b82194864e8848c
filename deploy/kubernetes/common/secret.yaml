# Empty, so that no key is ever committed, and applying it erases none. Make the real one first:
#   kubectl create namespace gdask
#   kubectl --namespace gdask create secret generic credentials --from-env-file FILE
# where FILE sets AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
apiVersion: v1
kind: Secret
metadata:
  name: credentials
type: Opaque
