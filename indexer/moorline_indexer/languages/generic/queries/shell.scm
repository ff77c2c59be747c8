(function_definition name: (_) @name body: (_) @body) @function
(program [(variable_assignment name: (variable_name) @name) @variable
          (declaration_command (variable_assignment name: (variable_name) @name)) @variable])

((command name: (command_name) @call . argument: (_) @module) @import
 (#any-of? @call "source" "."))

(declaration_command (variable_assignment name: (variable_name) @local))
