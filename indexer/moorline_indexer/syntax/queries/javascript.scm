(class_declaration name: (_) @name (class_heritage)? @bases body: (_) @body) @class
(function_declaration name: (_) @name body: (_) @body) @function
(generator_function_declaration name: (_) @name body: (_) @body) @function
(class_body (method_definition name: (_) @name body: (_) @body) @function)
(field_definition property: (_) @name) @variable
(variable_declarator name: (identifier) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(program [(lexical_declaration (variable_declarator name: (identifier) @name) @variable)
          (variable_declaration (variable_declarator name: (identifier) @name) @variable)])
(export_statement (lexical_declaration (variable_declarator name: (identifier) @name) @variable))
(assignment_expression left: (member_expression object: (this) property: (_) @name)) @attribute

(import_statement (import_clause (identifier) @name) source: (_) @module) @import
(import_statement (import_clause (namespace_import (identifier) @alias)) source: (_) @module) @import
(import_statement
  (import_clause (named_imports (import_specifier name: (_) @name alias: (_)? @alias))) source: (_) @module) @import
((variable_declarator name: [(identifier) @alias (object_pattern (shorthand_property_identifier_pattern) @name)]
  value: (call_expression function: (identifier) @call arguments: (arguments (string) @module))) @import
 (#eq? @call "require"))

(formal_parameters [(identifier) @local (assignment_pattern left: (identifier) @local) (rest_pattern (identifier) @local)])
(arrow_function parameter: (identifier) @local)
(variable_declarator name: (identifier) @local)
(array_pattern (identifier) @local)
(shorthand_property_identifier_pattern) @local
(for_in_statement left: (identifier) @local)
(catch_clause parameter: (identifier) @local)
