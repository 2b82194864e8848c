# Empty, so that no key is ever committed and applying again erases none. Fill it once:
#   kubectl --namespace gdask patch secret credentials --patch-file FILE
# where FILE holds stringData with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
apiVersion: v1
kind: Secret
metadata:
  name: credentials
type: Opaque
