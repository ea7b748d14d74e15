# accelerate launch --config_file recipes/configs/accelerate_gpus.yaml --num_processes 4 recipes/sft.py
# One process for each GPU of this machine.

compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
gpu_ids: all
num_processes: 2
num_machines: 1
main_process_port: 0  # Any free port.
mixed_precision: "no"  # The stages choose bfloat16 themselves, where the GPU has it.
use_cpu: false
