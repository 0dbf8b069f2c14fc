version: 1
id: refund-once
input: Please refund A7
initial_state: {A7: 12.5}
recordings: [{tool: refund, arguments: {order: A7}, result: 12.5}]
expected:
  required: [{tool: refund}]
  graders: [settled]
  components: [{name: cents, input: 12.5, output: 1250}]
