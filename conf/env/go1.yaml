# @package _global_
# A quadruped that follows a joystick, with a privileged critic. The envpool extra.
env:
  name: go1
  id: Go1JoystickFlatTerrain-v1
  backend: envpool
  privileged: [privileged_state]
eval: {count: 20}
