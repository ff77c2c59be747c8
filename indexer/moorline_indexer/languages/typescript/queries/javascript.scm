(class_declaration name: (_) @name (class_heritage)? @bases body: (_) @body) @class
(function_declaration name: (_) @name body: (_) @body) @function
(generator_function_declaration name: (_) @name body: (_) @body) @function
(class_body (method_definition name: (_) @name body: (_) @body) @function)
(field_definition property: (_) @name) @variable
(field_definition property: (_) @name value: (arrow_function body: (_) @body)) @function
(variable_declarator name: (identifier) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(program [(lexical_declaration (variable_declarator name: (identifier) @name) @variable)
          (variable_declaration (variable_declarator name: (identifier) @name) @variable)])
(export_statement (lexical_declaration (variable_declarator name: (identifier) @name) @variable))
(assignment_expression left: (member_expression object: (this) property: (_) @name)) @attribute

; The functions of an object literal. Those of one that has no name count as its file's.
(variable_declarator name: (identifier) @owner value: (object
  [(method_definition name: (property_identifier) @name body: (_) @body)
    (pair key: (property_identifier) @name value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)])] @function))
(export_statement value: (object
  [(method_definition name: (property_identifier) @name body: (_) @body)
    (pair key: (property_identifier) @name value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)])] @function))
(assignment_expression right: (object
  [(method_definition name: (property_identifier) @name body: (_) @body)
    (pair key: (property_identifier) @name value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)])] @function))
((assignment_expression
  left: (member_expression object: (member_expression object: (_) @owner property: (_) @link) property: (_) @name)
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
 (#eq? @link "prototype"))
((assignment_expression left: (member_expression object: (_) @link property: (_) @name)
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
 (#any-of? @link "exports" "module.exports"))
(program (expression_statement
  (assignment_expression left: (member_expression object: (identifier) @owner property: (_) @name)
    right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function)
 (#not-match? @owner "^(exports|module)$"))
(assignment_expression right: (class name: (_) @name (class_heritage)? @bases body: (_) @body) @class)
((assignment_expression left: (_) @link right: (function_expression name: (_) @name body: (_) @body) @function)
 (#eq? @link "module.exports"))

(export_statement (export_clause (export_specifier name: (_) @name alias: (_)? @alias)) source: (_) @module) @import
(export_statement (namespace_export (_) @alias) source: (_) @module) @import
(export_statement "*" source: (_) @module) @import
(import_statement . source: (_) @module) @import
(import_statement (import_clause (identifier) @name) source: (_) @module) @import
(import_statement (import_clause (namespace_import (identifier) @alias)) source: (_) @module) @import
(import_statement
  (import_clause (named_imports (import_specifier name: (_) @name alias: (_)? @alias))) source: (_) @module) @import
((call_expression function: (_) @call arguments: (arguments . (string) @module)) @import
 (#any-of? @call "require" "import"))
((variable_declarator name: (identifier) @alias
  value: (member_expression
    object: (call_expression function: (identifier) @call arguments: (arguments (string) @module))
    property: (_) @name)) @import
 (#eq? @call "require"))
((variable_declarator
  name: [(identifier) @alias
         (object_pattern [(shorthand_property_identifier_pattern) @name
                          (pair_pattern key: (_) @name value: (identifier) @alias)])]
  value: (call_expression function: (identifier) @call arguments: (arguments (string) @module))) @import
 (#eq? @call "require"))
