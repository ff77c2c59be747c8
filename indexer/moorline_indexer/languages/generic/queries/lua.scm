(function_declaration
  name: [(identifier) @name
         (dot_index_expression table: (_) @owner field: (_) @name)
         (method_index_expression table: (_) @owner method: (_) @name)]
  body: (_)? @body) @function
(assignment_statement
  (variable_list . name: [(identifier) @name (dot_index_expression table: (_) @owner field: (_) @name)])
  (expression_list . value: (function_definition body: (_)? @body))) @function
(field name: (identifier) @name value: (function_definition body: (_)? @body)) @function
(chunk [(assignment_statement (variable_list name: (identifier) @name)) @variable
        (variable_declaration (assignment_statement (variable_list name: (identifier) @name))) @variable])

((assignment_statement (variable_list . name: (identifier) @alias)
  (expression_list . value: (function_call name: (identifier) @call arguments: (arguments (string) @module)))) @import
 (#eq? @call "require"))

(parameters name: (identifier) @local)
(variable_declaration (assignment_statement (variable_list name: (identifier) @local)))
