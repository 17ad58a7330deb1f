# An autoscaling AWS cluster that installs this checkout. Run `ray up cluster.yaml` from this folder.
# docs/cluster.md says how to make the security group, the instance profile and the token that it needs.
cluster_name: paratope
max_workers: 16
idle_timeout_minutes: 5

provider:
  type: aws
  region: eu-west-1
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # its cores are for the driver and MLflow
    node_config:
      <<: &node
        ImageId: resolve:ssm:/aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id
        # Without a group of your own, Ray makes one that opens SSH to the world.
        SecurityGroupIds: [sg-REPLACE-WITH-YOURS]
        MetadataOptions: {HttpTokens: required}
        BlockDeviceMappings:
          - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 100, VolumeType: gp3, Encrypted: true}}
      InstanceType: m7i.xlarge
      # Without a profile of your own, Ray grants the head all of EC2 and S3. Workers get none.
      IamInstanceProfile: {Name: paratope-head}
  worker:
    min_workers: 1
    max_workers: 16
    resources: {}
    node_config:
      <<: *node
      InstanceType: c7i.8xlarge
      InstanceMarketOptions: {MarketType: spot}  # a lost node costs only the folds that it was running

file_mounts:
  ~/paratope/paratope: paratope
  ~/paratope/pyproject.toml: pyproject.toml
  ~/paratope/constraints.txt: constraints.txt
  ~/paratope/README.md: README.md
  ~/.ray/auth_token: ~/.ray/auth_token
cluster_synced_files: []
rsync_exclude: ["**/__pycache__"]

setup_commands:
  - cloud-init status --wait; sudo apt-get update -q && sudo apt-get install -qy python3-venv
  - python3 -m venv ~/venv && ~/venv/bin/pip install -c ~/paratope/constraints.txt ~/paratope boto3
  - grep -q venv/bin ~/.bashrc || echo 'export PATH=~/venv/bin:$PATH RAY_AUTH_MODE=token' >> ~/.bashrc
  - chmod 600 ~/.ray/auth_token
head_setup_commands: []
worker_setup_commands: []

head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; RAY_AUTH_MODE=token ray start --head --port=6379 --disable-usage-stats
    --dashboard-host=127.0.0.1 --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; RAY_AUTH_MODE=token ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
