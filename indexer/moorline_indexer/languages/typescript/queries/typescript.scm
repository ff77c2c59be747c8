(class_declaration name: (_) @name (class_heritage)? @bases body: (_) @body) @class
(abstract_class_declaration name: (_) @name (class_heritage)? @bases body: (_) @body) @class
(interface_declaration name: (_) @name (extends_type_clause)? @bases body: (_) @body) @class
(enum_declaration name: (_) @name body: (_) @body) @class
(type_alias_declaration name: (_) @name) @class
(function_declaration name: (_) @name body: (_) @body) @function
(generator_function_declaration name: (_) @name body: (_) @body) @function
(function_signature name: (_) @name) @function
(class_body [(method_definition name: (_) @name body: (_) @body) (abstract_method_signature name: (_) @name)] @function)
(interface_body [(method_signature name: (_) @name) @function (property_signature name: (_) @name) @variable])
(type_alias_declaration
  value: (object_type [(method_signature name: (_) @name) @function (property_signature name: (_) @name) @variable]))
(public_field_definition name: (_) @name) @variable
(public_field_definition name: (_) @name value: (arrow_function body: (_) @body)) @function
(required_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @name) @attribute
(enum_body [(property_identifier) @name @variable (enum_assignment name: (_) @name) @variable])
(variable_declarator name: (identifier) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(program [(lexical_declaration (variable_declarator name: (identifier) @name) @variable)
          (variable_declaration (variable_declarator name: (identifier) @name) @variable)])
(export_statement (lexical_declaration (variable_declarator name: (identifier) @name) @variable))

; The functions of an object literal. Those of one that has no name count as its file's.
(variable_declarator name: (identifier) @owner value: (object
  [(method_definition name: (property_identifier) @name body: (_) @body)
    (pair key: (property_identifier) @name value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)])] @function))
(export_statement value: (object
  [(method_definition name: (property_identifier) @name body: (_) @body)
    (pair key: (property_identifier) @name value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)])] @function))
((pair key: (_) @link value: (object
  [(method_definition name: (property_identifier) @name body: (_) @body)
    (pair key: (property_identifier) @name value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)])] @function))
 (#any-of? @link "methods" "computed")) ; Vue's options

(export_statement (export_clause (export_specifier name: (_) @name alias: (_)? @alias)) source: (_) @module) @import
(export_statement (namespace_export (_) @alias) source: (_) @module) @import
(export_statement "*" source: (_) @module) @import
(import_statement . source: (_) @module) @import
(import_statement (import_clause (identifier) @name) source: (_) @module) @import
(import_statement (import_clause (namespace_import (identifier) @alias)) source: (_) @module) @import
(import_statement
  (import_clause (named_imports (import_specifier name: (_) @name alias: (_)? @alias))) source: (_) @module) @import
