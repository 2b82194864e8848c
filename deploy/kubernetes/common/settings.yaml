apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  SOURCE: s3://photographs/catalogue.csv
  STORE: s3://gdask/store
  AWS_DEFAULT_REGION: us-east-1
  # For any S3 but Amazon's:
  # AWS_ENDPOINT_URL: https://s3.example.org
